"""One unit's figures."""

from numsense_core.neurons.profile import Profile
from numsense_core.results.figure import Figure
from numsense_core.text import words


def tuning(profile: Profile, feature: str) -> Figure:
    from numsense_core.charts import neurons as charts
    from numsense_core.charts.style import feature_colours

    study, table = profile.study, profile.tuning(feature)
    colour, unit = (
        feature_colours(study.roles.features)[feature],
        study.stimuli.units.get(feature, ""),
    )
    caption = f"{profile.unit} against {words(feature)}, with means and standard errors."
    return Figure(
        f"tuning-{feature}", caption, charts.tuning({"": table}, feature, colour, unit), table
    )


def sensitivities(profile: Profile) -> Figure:
    from numsense_core.charts import neurons as charts
    from numsense_core.charts.style import feature_colours

    chart = charts.sensitivities(
        profile.sensitivities, feature_colours(profile.study.roles.features)
    )
    return Figure(
        "unit-sensitivities", "What explains its responses.", chart, profile.sensitivities
    )


def by_magnitude(profile: Profile) -> Figure:
    from numsense_core.charts.neurons import value_by_magnitude

    caption = "A unit that codes the value has level rows."
    return Figure("value-by-magnitude", caption, value_by_magnitude(profile.table), profile.table)
