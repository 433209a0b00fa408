"""Workspace folders and the event log. Folders are the truth."""
