"""Defines the settings of MV-HCLD. They lie in the `hcld` section, beside those of the paper's own game."""

from pydantic import Field

from controller.strategies.hcld.settings import HcldSettings, PayoffSettings
from resilience.settings import IndexSettings


class GroupSettings(PayoffSettings):
    """Sets the game of a group of mergers, and the optimizer of its maneuver."""

    group_game: bool = True  # without the game, every CAV behind a merger yields, in the order of arrival
    group_optimizer: bool = True  # without the optimizer, the game's reference maneuver is driven
    move_over: bool = True  # whether a follower may respond by changing lanes
    notice_s: float = Field(20, ge=5, le=40)  # a merger joins the group this long before it can merge
    calm_s: float = Field(2.4, ge=0, le=4)  # the reaction time for which a CAV leaves room when it closes in
    group_particles: int = Field(12, ge=4, le=500)
    group_iterations: int = Field(8, ge=1, le=500)


class GroupParameters(GroupSettings):
    """Adds the resilience index's settings, so that the optimizer scores maneuvers as the analyzer does."""

    index: IndexSettings = IndexSettings()


class HcldSection(GroupSettings, HcldSettings):
    """Holds the settings of all three strategies that play the paper's game."""
