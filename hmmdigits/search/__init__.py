"""The state graph, and the two algorithms over it: forward-backward and Viterbi."""
