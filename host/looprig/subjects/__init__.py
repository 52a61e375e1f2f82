"""What is kept of each subject from one session to the next."""
