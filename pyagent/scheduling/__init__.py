"""Schedulers: each picks the queue that a port serves next."""
