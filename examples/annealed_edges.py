"""Edge detection from good and bad starting states, plain and annealed (the thesis's Figure 4-11).

python examples/annealed_edges.py edges.png
"""

import sys

import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image

import hwanneal as hw


def compare(path=None):
    """For each case, how many cells differ from the clean answer after a plain and an annealed run."""
    photograph = Image.open(get_sample_data("grace_hopper.jpg")).convert("L").crop((0, 0, 512, 512)).resize((64, 64))
    image, rng = 1 - np.asarray(photograph) / 127.5, np.random.default_rng(1)
    noisy = image + rng.normal(0, 0.1, image.shape)
    cases = {
        "state 0": (image, 0.0),
        "state = image": (image, image),
        "state from 1 to 5": (image, rng.uniform(1, 5, image.shape)),
        "noise 0.1": (noisy, noisy),
    }
    template = hw.cellular.template("edge_thesis").replace(neuron="sigmoid")
    pictures = {
        f"{kind}, {name}": hw.cellular.run(template, inputs, state=state, gain=gain).output > 0
        for kind, gain in (("plain", 1.0), ("annealed", hw.ramp(20)))
        for name, (inputs, state) in cases.items()
    }
    if path:
        hw.cellular.plot_images(pictures, path)
    clean = pictures["plain, state 0"]
    return {
        name: [int((pictures[f"{kind}, {name}"] != clean).sum()) for kind in ("plain", "annealed")] for name in cases
    }


if __name__ == "__main__":
    for name, (plain, annealed) in compare(*sys.argv[1:]).items():
        print(f"{name:<20}{plain:>5} wrong when plain,{annealed:>5} when annealed")
