"""What a task is built from. docs/toolkit.md describes each name."""

# ruff: noqa: F401
from gridpatrol.agents.idle import Idle
from gridpatrol.config.seeds import Seed
from gridpatrol.config.settings import File, Settings
from gridpatrol.envs.album import Album
from gridpatrol.envs.base import bounded
from gridpatrol.envs.defect_scores import defect_metrics
from gridpatrol.envs.drone.airspace import Airspace, is_landing_ground
from gridpatrol.envs.drone.env import DroneEnv, Flight, Start
from gridpatrol.envs.drone.judge import FLIGHT_METRICS, FlightJudge, Photo
from gridpatrol.envs.drone.settings import FlightRules, FlightSettings
from gridpatrol.envs.drone.site import Site, outdoor_site
from gridpatrol.envs.pylon.findings import METRICS as FINDING_METRICS
from gridpatrol.envs.pylon.ledger import PhotoLedger
from gridpatrol.envs.pylon.settings import PylonRules
from gridpatrol.envs.pylon.views import site_of
from gridpatrol.geometry.transforms import direction, wrap_angle, yaw_matrix
from gridpatrol.interfaces.classes import OUTDOOR, ClassSet
from gridpatrol.interfaces.drone import DroneCommand, PhotoRule
from gridpatrol.interfaces.episode import MARGIN, Metric, Outcome
from gridpatrol.interfaces.inspection import DEFECT_KINDS
from gridpatrol.interfaces.robots import DroneSpec
from gridpatrol.interfaces.story import Event, Reason, Timeline
from gridpatrol.scenarios.tasks.task import Task
from gridpatrol.sim.clearance import clearance_m
from gridpatrol.sim.materials import Material
from gridpatrol.sim.robots.cards import DroneCard, read_drone
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.sensors.payload import GimbalCameraSettings, StillSettings
from gridpatrol.sim.sensors.stills import Stills, View
from gridpatrol.sim.shapes import box, lathe
from gridpatrol.sim.weather import WeatherSettings
from gridpatrol.sim.worlds.land.settings import LandSettings
from gridpatrol.sim.worlds.pylon.defects import Defect
from gridpatrol.sim.worlds.pylon.world import PylonWorld, PylonWorldSettings, build_world
from gridpatrol.toolkit.contract import CHECKS, check_task
