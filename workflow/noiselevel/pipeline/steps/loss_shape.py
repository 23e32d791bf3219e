"""Write loss_curves.csv and loss_surfaces.csv, which show the shapes of two losses.

The first has one positive's squared error and cross-entropy against its logit. The second has their
totals on one sample, over a grid of intercepts and slopes.
"""

from noiselevel.pipeline.steps import Files, write_rows
from noiselevel.post.experiments.loss_shape import curve_rows, surface_rows


def run(inputs: Files, outputs: Files, seed: int) -> None:
    write_rows(outputs.named("loss_curves.csv"), curve_rows())
    write_rows(outputs.named("loss_surfaces.csv"), surface_rows(seed))
