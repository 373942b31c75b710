"""Disposable machines with real systemd: a container, and a virtual machine."""
