"""HiGHS, set up alike for every linear program."""

import highspy

TOLERANCE = 1e-9


def quiet_solver(**options: bool | float | str) -> highspy.Highs:
    """Return a HiGHS solver that prints nothing and has tight tolerances.

    Args:
        **options: Further HiGHS options, by their own names.
    """
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    for kind in ("primal", "dual", "mip"):
        solver.setOptionValue(f"{kind}_feasibility_tolerance", TOLERANCE)
    for option, value in options.items():
        solver.setOptionValue(option, value)
    return solver
