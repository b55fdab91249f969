"""The default controller. The briefing's goal chooses its flight."""

from gridpatrol.agents.pylon.approach import approach
from gridpatrol.agents.pylon.inspection import Inspection
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.script import ScriptedController
from gridpatrol.interfaces.drone import DroneCommand, Finding
from gridpatrol.interfaces.pylon import PylonBriefing

LANDING_S = 10.0  # it gives up while the battery will still last for the descent, and this


class PylonController(ScriptedController[Pilot]):
    def __init__(self) -> None:
        super().__init__(
            Pilot, self._fly, DroneCommand(finish=True), rgb="segmented", thermal="segmented"
        )
        self._inspection: Inspection | None = None

    def _fly(self, briefing: PylonBriefing, pilot: Pilot) -> Flight:
        self._inspection = Inspection(briefing, pilot) if briefing.goal == "inspect" else None
        charge_per_s = pilot.charge_for(1)
        for command in self._inspection.fly() if self._inspection else approach(briefing, pilot):
            descent_s = max(pilot.position_m[2], 0) / pilot.robot.max_descent_mps
            if pilot.charge < charge_per_s * (descent_s + LANDING_S):
                return
            yield command

    def report(self) -> list[Finding]:
        return self._inspection.photographer.thermographer.findings() if self._inspection else []
