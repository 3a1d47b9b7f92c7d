"""Recipes for the operators of src/ops/linalg. Their matrices are well conditioned."""

import torch
from drawing import COMPLEXES, recipe

DTYPES = [torch.float32, torch.float64, *COMPLEXES]


def _squares(draw):
    """With a diagonal that outweighs the rest."""
    draw.prefer(DTYPES)
    order = draw.size()
    matrices = draw.tensor([*draw.sizes(draw.randrange(2)), order, order])
    return (matrices + 20 * torch.eye(order)).to(draw.dtype)


def _sides(draw, matrices, left):
    order, count = matrices.shape[-1], draw.size()
    batch = draw.choice([[], matrices.shape[:-2], [2, 1], [draw.size()]])
    return draw.tensor([*batch, order, count] if left else [*batch, count, order])


def _shuffled(draw, matrices):
    """So that rows must change places."""
    order = matrices.shape[-1]
    return draw.lay_out(matrices[..., draw.sample(range(order), order)].flatten(), matrices.shape)


@recipe("inverse", "linalg_inv(_ex)?", "(_?linalg_)?(s?log)?det")
def square(draw):
    matrices = _shuffled(draw, _squares(draw))
    return dict(self=matrices, A=matrices, exactly=True)


@recipe("_?linalg_solve(_ex)?")
def systems(draw):
    matrices, left = _shuffled(draw, _squares(draw)), draw.chance(0.7)
    vectors = draw.tensor(draw.choice([matrices.shape[:-1], matrices.shape[-1:]]))
    sides = vectors if draw.chance(0.3) else _sides(draw, matrices, left)
    return dict(A=matrices, B=sides, left=left, exactly=True)


@recipe("linalg_cholesky(_ex)?")
def definite(draw):
    """Only one triangle counts, so the other may hold anything."""
    matrices = _squares(draw)
    if matrices.numel() and matrices.is_floating_point() and draw.chance(0.1):
        return dict(self=-matrices, check_errors=True, exactly=True)
    return dict(self=matrices, exactly=True)


@recipe("linalg_solve_triangular", "cholesky_solve")
def triangles(draw):
    matrices, left = _squares(draw), draw.name == "cholesky_solve" or draw.chance(0.5)
    sides = _sides(draw, matrices, left)
    if draw.name == "cholesky_solve":
        return dict(self=sides, input2=matrices, exactly=True)
    return dict(self=matrices, B=sides, left=left, exactly=True)


@recipe("_linalg_check_errors")
def failures(draw):
    is_matrix = draw.chance(0.5)
    info = torch.full([] if is_matrix else [2], draw.choice([0, 0, 2]), dtype=torch.int32)
    name = draw.choice(["linalg.inv", "linalg.solve", "linalg.cholesky"])
    return dict(info=info, api_name=name, is_matrix=is_matrix, exactly=True)
