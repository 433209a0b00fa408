"""What a written NGSolve script calls: geometry, operators, and the loops that solve and refine."""
