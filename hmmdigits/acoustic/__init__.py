"""The HMM set as plain arrays, and what scores frames against its states."""
