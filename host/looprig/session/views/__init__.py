"""What each page shows, and how a seat works its controls."""
