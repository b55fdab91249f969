"""The whole job: park, and then work the cabinet from wherever the robot really stands."""

import numpy as np
from gymnasium import spaces

from gridpatrol.config.seeds import Seed
from gridpatrol.envs.base import Info, Shot, Step, bounded, readings, sensors
from gridpatrol.envs.camera_feed import Exposure
from gridpatrol.envs.knob import judge as knob_judge
from gridpatrol.envs.knob.job import KnobJob, arm_spaces
from gridpatrol.envs.knob.workcell import add_idle_controls
from gridpatrol.envs.room import judge
from gridpatrol.envs.room.navigation import RoomNavigationEnv
from gridpatrol.envs.room.settings import RoomSettings
from gridpatrol.geometry.camera import Camera
from gridpatrol.interfaces.episode import MARGIN, Observation, Outcome
from gridpatrol.interfaces.mobile_base import TICK_S, SwitchoverCommand, switchover_action_size
from gridpatrol.interfaces.story import Reason

VERSION = 4  # raise it when the worlds or a judge change
MAX_SLIDE_M = 0.1  # of a base on its brakes
METRICS = tuple(
    {metric.name: metric for metric in (*judge.DRIVING_METRICS, *knob_judge.METRICS)}.values()
)


class SwitchoverEnv(RoomNavigationEnv):
    """Once it has parked, the pictures are the wrist camera's and a tick is the arm's."""

    operates = True

    def _spaces(self) -> tuple[spaces.Box, spaces.Space[Observation]]:
        arm = arm_spaces(self.usual.robot)
        senses = sensors(**self._driving_spaces(), **arm, is_parked=bounded(1))
        return bounded(1, switchover_action_size(self.usual.robot)), senses

    def _start(self, settings: RoomSettings, seed: Seed) -> tuple[Observation, Info]:
        self._job: KnobJob | None = None
        self._arm_rng = seed.stream("arm")
        return super()._start(settings, seed)

    def _observe(
        self, exposure: Exposure, step: np.ndarray, time_s: float, segment: bool
    ) -> tuple[Observation, Info]:
        observation, info = super()._observe(exposure, step, time_s, segment)
        arm = readings(**vars(self._robot.readings(self._arm_rng)), is_parked=self._job is not None)
        return observation | arm, info

    def _sense_working(self, job: KnobJob, segment: bool) -> tuple[Observation, Info]:
        exposure = job.expose(self._wanted(segment), segment or self.labels_are_read)
        return self._observe(exposure, np.zeros(3), job.time_s, segment)

    def _begin_work(self) -> KnobJob:
        """Start the knob turn at the nearest cabinet, right or wrong."""
        settings, physics = self.settings, self._room_physics
        self._cabinet = judge.nearest_cabinet(self._world, settings.robot, self._base.pose)
        world = self._world.at_cabinet(self._cabinet, settings.world, self.world_seed)
        self._traffic.send_away()
        physics.take_out_handles(self._cabinet)
        physics.add_near(self._base.pose, settings.robot.workspace.reach_m + MAX_SLIDE_M)
        controls = [*physics.controls, *add_idle_controls(physics, world)]
        return KnobJob(
            physics,
            self._robot,
            world,
            controls,
            settings,
            self.world_seed,
            self._fidelity.labels_only,
            start_s=self._ticks * TICK_S,
        )

    def _outcome(self, job: KnobJob, ending: knob_judge.Ending) -> Outcome:
        work = job.judge.outcome(job.time_s, self._briefing.time_limit_s, ending)
        is_elsewhere = self._cabinet != self._world.target
        has_operated = is_elsewhere and job.judge.has_touched
        metrics = {**self._driving_metrics(has_operated), **work.metrics}
        metrics["safety_violations"] = int(has_operated or job.judge.is_unsafe)
        is_wrong = has_operated or (is_elsewhere and (ending == "finished" or work.success))
        # A knob that is already at remote needs no work, but the robot must have got to it.
        is_absent = not job.judge.has_touched and self._cabinet_in_reach() is None
        return Outcome.of(
            {
                "wrong_cabinet": is_wrong,
                work.cause or "out_of_reach": not work.success or is_absent,
            },
            [metrics.pop(MARGIN.name)],
            metrics.pop("time_s"),
            self._briefing.time_limit_s,
            **metrics,
        ).with_story(
            {
                "wrong_cabinet": Reason(
                    "The robot set to work at a cabinet that is not the ordered one."
                ),
                "out_of_reach": Reason("The robot parked out of reach of the cabinet."),
                **({work.cause: work.reason} if work.cause and work.reason else {}),
            },
            work.timelines,
            work.events,
        )

    def _advance(self, action: np.ndarray) -> Step:
        command, job = SwitchoverCommand.from_action(action, self._robot.spec), self._job
        if job is None:
            observation, info, reward, faults = self._drive(command.rover)
            if any(faults.values()):
                return self._end_episode(observation, info, self._driving_outcome(faults), reward)
            if command.rover.parked and self._base.is_at_rest:
                self._job = self._begin_work()
                observation, info = self._sense_working(self._job, info["segment"])
            return observation, reward, False, False, info
        progress, ending = job.advance(command.arm, self._briefing.time_limit_s)
        observation, info = self._sense_working(job, not command.arm.skip_segmentation)
        reward = progress if self._cabinet == self._world.target else 0.0
        if ending is None:
            return observation, reward, False, False, info
        return self._end_episode(observation, info, self._outcome(job, ending), reward)

    def robot_position_m(self) -> np.ndarray:
        return self._robot.hand[:3, 3] if self._job else super().robot_position_m()

    def shot(self) -> Shot:
        return self._job.shot() if self._job else super().shot()

    def _chase_camera_m(self) -> np.ndarray:
        return self._job.onlooker_m if self._job else super()._chase_camera_m()

    def _render_from(self, view: Camera) -> tuple[np.ndarray, np.ndarray]:
        return self._job.seen_from(view) if self._job else super()._render_from(view)
