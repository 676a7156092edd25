"""HTK projects in and out, and the jobs behind its tools' command lines."""
