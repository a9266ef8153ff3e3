"""The linear map that every member's input goes through first."""

import torch
from torch import Tensor, nn

# Directions with less variance than this are mostly rounding noise, and are not stretched further.
_VARIANCE_FLOOR = 0.01


class Whitening(nn.Module):
    """Standardises each feature, then evens out the variance of the principal directions (ZCA)."""

    mean: Tensor
    spread: Tensor
    matrix: Tensor

    def __init__(self, features: int) -> None:
        """Empty, until it is fitted or loaded."""
        super().__init__()
        self.register_buffer("mean", torch.empty(features))
        self.register_buffer("spread", torch.empty(features))
        self.register_buffer("matrix", torch.empty(features, features))

    @classmethod
    def fit(cls, features: Tensor, strength: float) -> "Whitening":
        """Strength 0 only standardises. Strength 1 gives every direction the same variance."""
        fitted = cls(features.shape[1])
        fitted.mean, fitted.spread = features.mean(dim=0), features.std(dim=0, correction=0).clamp(min=1e-6)
        standard = (features - fitted.mean) / fitted.spread
        variances, directions = torch.linalg.eigh((standard.T @ standard).double() / len(standard))
        stretch = (variances + _VARIANCE_FLOOR) ** (-strength / 2)
        stretch /= (variances * stretch**2).mean().clamp(min=1e-6).sqrt()
        # Rounded as a bundle stores it, so that training sees what prediction will.
        fitted.matrix = ((directions * stretch) @ directions.T).half().float()
        return fitted

    def forward(self, features: Tensor) -> Tensor:
        mean, spread, matrix = (part.to(features.dtype) for part in (self.mean, self.spread, self.matrix))
        return (features - mean) / spread @ matrix
