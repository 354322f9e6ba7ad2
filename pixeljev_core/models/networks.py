"""The two small networks that ship in the package. The scripts in training/ make their weights."""

import string

import torch
from torch import Tensor, nn

from pixeljev_core.models.packaged import read_weights

ALPHABET = " " + string.ascii_lowercase + string.digits + ".,:;!?'\"()[]<>/+-=_@#$%&*€£"


def load_network(net: nn.Module, name: str, device: torch.device) -> str:
    """Fill `net` from the package's weights, and return their revision."""
    weights = read_weights(name)
    net.load_state_dict({key: torch.from_numpy(value) for key, value in weights.tensors.items()})
    net.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    return weights.revision


def _block(inputs: int, outputs: int, stride: int | tuple[int, int] = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class RecognitionNet(nn.Module):
    """A line of Latin text to CTC logits, a frame for every four columns. Class 0 is the blank."""

    def __init__(self) -> None:
        super().__init__()
        self.strokes = nn.Sequential(
            nn.PixelUnshuffle(2),
            _block(4, 32),
            _block(32, 64, 2),
            _block(64, 96, (2, 1)),
            nn.Conv2d(96, 192, (3, 1)),
        )
        self.letters = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm2d(192),
                nn.ReLU(inplace=True),
                nn.Conv2d(192, 192, (1, 3), padding=(0, reach), dilation=(1, reach)),
            )
            for reach in (1, 1, 2, 3)
        )
        self.head = nn.Sequential(
            nn.BatchNorm2d(192), nn.ReLU(inplace=True), nn.Conv2d(192, len(ALPHABET) + 1, 1)
        )

    def forward(self, lines: Tensor) -> Tensor:
        frames = self.strokes(lines)
        for layer in self.letters:
            frames = frames + layer(frames)
        logits: Tensor = self.head(frames)
        return logits[:, :, 0].transpose(1, 2)


class IconNet(nn.Module):
    """An icon to a unit vector, and that to the logits of the names that icon sets use."""

    def __init__(self, names: int) -> None:
        super().__init__()
        self.shape = nn.Sequential(
            nn.PixelUnshuffle(2),
            _block(4, 48),
            _block(48, 48),
            _block(48, 96, 2),
            _block(96, 96),
            _block(96, 192, 2),
            _block(192, 192),
            _block(192, 384, 2),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(1536, 256),
        )
        self.names = nn.Parameter(torch.randn(names, 256) / 16)

    def forward(self, images: Tensor) -> Tensor:
        return nn.functional.normalize(self.shape(images).float())

    def name_logits(self, vectors: Tensor) -> Tensor:
        return 20 * vectors @ nn.functional.normalize(self.names).T
