from gridpatrol.core.classes import OUTDOOR
from gridpatrol.envs.pylon.settings import PylonSettings
from gridpatrol.envs.pylon.views import still_frames
class Task:
    name="pylon-inspection"; settings=PylonSettings; classes=OUTDOOR; stills=staticmethod(still_frames)
def task_of(document): return Task()
