"""lenslab's fit of a lensed quasar, beside lenstronomy's swarm and MCMC as scaled from a short swarm.

uv run --project benchmarks python benchmarks/h0_speed.py IMAGE

lenstronomy gets the usual model (power law, shear, Sersic galaxy and host, four point images), on the pixels
that lenslab fitted, and starts at lenslab's answer. Either sampler costs one likelihood a particle and step.
"""

import sys
import time

import numpy as np
from lenstronomy.Util.param_util import phi_q2_ellipticity, shear_polar2cartesian
from lenstronomy.Workflow.fitting_sequence import FittingSequence

import lenslab

SWARM = 200 * 200  # particles and steps
WALKERS, STEPS = 10, 1000  # for each parameter; a modest chain
SHORT_SWARM = [["PSO", {"sigma_scale": 1, "n_particles": 20, "n_iterations": 10}]]
SHORT_LIKELIHOODS = 20 * (10 + 1)
# The width of each parameter's start, and its bounds.
RANGES = {
    **dict.fromkeys(("e1", "e2", "gamma1", "gamma2"), (0.02, -0.5, 0.5)),
    **dict.fromkeys(("center_x", "center_y"), (0.01, -5, 5)),
    **{
        "theta_E": (0.02, 0.1, 5),
        "gamma": (0.05, 1.5, 2.5),
        "R_sersic": (0.1, 0.02, 5),
        "n_sersic": (0.5, 0.5, 6),
    },
}


def parameters(*starts, fixed=None):
    width, lower, upper = ([{name: RANGES[name][k] for name in start} for start in starts] for k in range(3))
    return [list(starts), width, fixed or [{} for _ in starts], lower, upper]


def sequence(images, fit):
    values, scale, (x, y) = fit.parameters, images.pixel_scale, fit.grid.points()
    data = {"image_data": images.image, "noise_map": images.noise, "transform_pix2angle": scale * np.eye(2)}
    data |= {"ra_at_xy_0": x[0, 0], "dec_at_xy_0": y[0, 0]}
    psf = {"psf_type": "PIXEL", "kernel_point_source": images.psf}
    numerics = {"supersampling_factor": 3, "supersampling_convolution": False}
    e1, e2 = phi_q2_ellipticity(np.radians(values["position_angle"]), values["axis_ratio"])
    shape = {"e1": e1, "e2": e2, "center_x": values["centre_x"], "center_y": values["centre_y"]}
    shear = shear_polar2cartesian(np.radians(values["shear_angle"]), values["shear"])
    places = {"ra_image": fit.quasar.positions.real, "dec_image": fit.quasar.positions.imag}
    starts = {
        "lens_model": parameters(
            {"theta_E": fit.einstein_radius, "gamma": values["slope"], **shape},
            dict(zip(("gamma1", "gamma2"), shear, strict=True)),
            fixed=[{}, {"ra_0": 0, "dec_0": 0}],
        ),
        "source_model": parameters({"R_sersic": 0.3, "n_sersic": 3, **dict.fromkeys(shape, 0.0)}),
        "lens_light_model": parameters({"R_sersic": 1.0, "n_sersic": 4, **shape}),
        "point_source_model": [
            [places],
            [dict.fromkeys(places, np.full(4, 0.005))],
            [{}],
            *([dict.fromkeys(places, np.full(4, limit))] for limit in (-5.0, 5.0)),
        ],
    }
    model = {"lens_model_list": ["EPL", "SHEAR"], "point_source_model_list": ["LENSED_POSITION"]}
    model |= {f"{part}_light_model_list": ["SERSIC_ELLIPSE"] for part in ("source", "lens")}
    joined = {"joint_source_with_point_source": [[0, 0]], "num_point_source_list": [4]}
    bands = {"multi_band_list": [[data, psf, numerics]], "multi_band_type": "multi-linear"}
    return FittingSequence(
        bands, model, joined, {"image_likelihood_mask_list": [fit.fitted]}, starts, verbose=False
    )


def timed(work):
    """The result and the CPU time of a second call, so that nothing is compiled or imported meanwhile."""
    work()
    start = time.process_time()
    return work(), time.process_time() - start


if __name__ == "__main__":
    images = lenslab.read_lens_images(sys.argv[1])
    fit, own = timed(lambda: images.fit(mass="power-law"))
    peer = sequence(images, fit)
    _, short = timed(lambda: peer.fit_sequence(SHORT_SWARM))
    each, free = short / SHORT_LIKELIHOODS, peer.param_class.num_param()[0]
    print(f"lenslab: {own:.1f} s. lenstronomy: {1e3 * each:.0f} ms a likelihood, {free} parameters,")
    print(f"so {SWARM * each:.0f} s for the swarm and {WALKERS * free * STEPS * each:.0f} s for the chain")
