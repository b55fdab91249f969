"""The default controller. The briefing's goal chooses its flight."""

from gridpatrol.agents.pylon.approach import approach
from gridpatrol.agents.pylon.inspection import Inspection
from gridpatrol.agents.pylon.pilot import Flight, Pilot
from gridpatrol.agents.script import ScriptedController
from gridpatrol.interfaces.drone import DroneCommand, Finding
from gridpatrol.interfaces.pylon import PylonBriefing


class PylonController(ScriptedController[Pilot]):
    def __init__(self) -> None:
        super().__init__(
            Pilot, self._fly, DroneCommand(finish=True), rgb="segmented", thermal="segmented"
        )
        self._inspection: Inspection | None = None

    def _fly(self, briefing: PylonBriefing, pilot: Pilot) -> Flight:
        self._inspection = Inspection(briefing, pilot) if briefing.goal == "inspect" else None
        return self._inspection.fly() if self._inspection else approach(briefing, pilot)

    def report(self) -> list[Finding]:
        return self._inspection.photographer.thermographer.findings() if self._inspection else []
