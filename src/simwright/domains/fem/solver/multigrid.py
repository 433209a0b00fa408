"""Conjugate gradients with geometric multigrid, for a large first-order scalar problem on uniformly refined meshes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg, splu

_DIRECT_BELOW = 10_000
_DAMPING = 0.75


class Multigrid:
    def __init__(self, matrix: Any, free: Any, vertex_counts: Sequence[int]) -> None:
        """`vertex_counts` are those of the coarser meshes, whose vertices keep their numbers."""
        values, columns, starts = (np.asarray(part) for part in matrix.CSR())
        full = sparse.csr_array((values, columns, starts.astype(np.int32)))
        links = sparse.csr_array((np.ones(len(values), np.float32), full.indices, full.indptr))
        self._free, self._levels = free, []
        self._matrix = operator = full[free][:, free]
        for count in reversed(vertex_counts):
            if operator.shape[0] < _DIRECT_BELOW:
                break
            # A new vertex halves an edge, whose ends are its only two old neighbours.
            parents = (links[count:, :count] > 0).astype(np.float32)
            spread = sparse.vstack([sparse.eye_array(count, dtype=np.float32), parents / 2], format="csr")
            links = parents.T.tocsr() @ parents
            spread, free = spread[free][:, free[:count]], free[:count]
            gather = spread.T.tocsr()
            self._levels.append(
                (operator.astype(np.float32), (_DAMPING / operator.diagonal()).astype(np.float32), spread, gather)
            )
            operator = gather @ operator @ spread
        self._coarsest = splu(operator.tocsc())

    def _cycle(self, residual: Any, depth: int = 0) -> Any:
        if depth == len(self._levels):
            return self._coarsest.solve(residual.astype(float)).astype(np.float32)
        operator, relax, spread, gather = self._levels[depth]
        guess = relax * residual
        guess += spread @ self._cycle(gather @ (residual - operator @ guess), depth + 1)
        return guess + relax * (residual - operator @ guess)

    def solve(self, residual: Any) -> Any | None:
        """None if it does not converge, as for an indefinite matrix."""
        size = np.linalg.norm(residual[self._free]) or 1.0
        cycle = LinearOperator(self._matrix.shape, lambda r: self._cycle(r.astype(np.float32)), dtype=float)
        found, failed = cg(self._matrix, residual[self._free] / size, rtol=1e-10, maxiter=80, M=cycle)
        solution = np.zeros_like(residual)
        solution[self._free] = found * size
        return None if failed else solution
