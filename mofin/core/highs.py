"""HiGHS, set up alike for every linear program."""

import highspy

TOLERANCE = 1e-9


def quiet_solver(**options: bool | float | str) -> highspy.Highs:
    """HiGHS with tight tolerances."""
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    tight = {f"{kind}_feasibility_tolerance": TOLERANCE for kind in ("primal", "dual", "mip")}
    for option, value in {"output_flag": False, **tight, **options}.items():
        solver.setOptionValue(option, value)
    return solver
