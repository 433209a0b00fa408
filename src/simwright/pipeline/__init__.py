"""Drives a campaign through the roles: Writer, Runner, Reviewer, Analyst, Skeptic, report."""
