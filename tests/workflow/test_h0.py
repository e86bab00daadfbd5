import json

import pandas as pd
import pytest

HEADER = "name,image,delays,z_lens,z_source,kappa_ext\n"


def test_the_quick_run_measures_h0(finished):
    combined = json.loads((finished.results / "h0_combined.json").read_text())
    assert combined["lenses"] == ["example0"]
    assert combined["h0"] == pytest.approx(70, abs=3 * combined["h0_error"])
    assert (finished.results / "h0/example0/fit.png").exists()


def test_only_what_changed_is_fitted_again(project):
    def run(omega_m=0.3):
        jobs = project.run("h0", "--config", f"h0={{omega_m: {omega_m}}}")
        return set(jobs) & {"quasar_lens", "quasar_delays", "combine_h0"}

    def table():
        return pd.read_parquet(project.results / "h0.parquet").set_index("name")

    project.lenslab("simulate", "quasar", "data", "--double", "--seed", 1)
    delay = json.loads((project.folder / "data/truth.json").read_text())["delays"]["B"]
    project.write("data/delays.csv", f"image,delay,error\nA,0,0\nB,{delay},0.5\n")
    rows = "good,data/image.fits,data/delays.csv,0.5,2,{}\nlost,absent.fits,data/delays.csv,0.5,2\n"
    project.write("config/quasars.csv", HEADER + rows.format(""))
    assert run() == {"quasar_lens", "quasar_delays", "combine_h0"}
    first = table()
    assert first.h0["good"] == pytest.approx(70, abs=3 * first.h0_error["good"])
    assert "absent.fits" in first.failure["lost"]

    project.write("data/delays.csv", f"image,delay,error\nA,0,0\nB,{1.1 * delay},0.5\n")
    assert run() == {"quasar_delays", "combine_h0"}
    assert table().h0["good"] == pytest.approx(first.h0["good"] / 1.1, rel=0.005)

    project.write("config/quasars.csv", HEADER + rows.format("0.1"))
    assert run(omega_m=0.27) == {"combine_h0"}
    assert table().omega_m["good"] == 0.27
    assert table().time_delay_distance["good"] == pytest.approx(
        first.time_delay_distance["good"] * 1.1 / 0.9, rel=0.005
    )

    # The simulated lens is measured too, but stays out of the combination.
    combined = json.loads((project.results / "h0_combined.json").read_text())
    assert (combined["lenses"], combined["left_out"]) == (["good"], ["lost"])
    assert table().secure["example0"]
