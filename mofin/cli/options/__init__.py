"""The flags that commands share, one file a group."""
