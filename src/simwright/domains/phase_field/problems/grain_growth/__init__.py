"""Curvature-driven grain growth: the problem, its analysis, checks and figures."""
