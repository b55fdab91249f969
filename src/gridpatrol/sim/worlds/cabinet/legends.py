"""What is printed for a control's name or position, in each language."""

from typing import Literal

Language = Literal["english", "chinese"]
CHINESE = {
    "alarm": "故障",
    "auto": "自动",
    "breaker": "断路器",
    "charged": "已储能",
    "close": "合闸",
    "close-button": "合闸",
    "closed": "合闸指示",
    "danger": "高压危险",
    "earth": "接地",
    "heater": "加热",
    "light": "照明",
    "link": "保护压板",
    "local": "就地",
    "local-remote": "就地/远方",
    "manual": "手动",
    "off": "退出",
    "on": "投入",
    "open": "分闸",
    "open-button": "分闸",
    "position": "位置指示",
    "power": "电源",
    "remote": "远方",
    "reset": "复归",
    "run": "运行",
    "service": "工作位置",
    "spring": "储能",
    "start": "启动",
    "stop": "停止",
    "test": "试验",
    "trip": "跳闸",
}
_ENGLISH = {"close-button": "CLOSE", "open-button": "OPEN", "local-remote": "LOCAL/REMOTE"}


def legend(name: str, language: Language) -> str:
    """A name that has no usual legend is printed as it is, in capitals."""
    return (CHINESE if language == "chinese" else _ENGLISH).get(name.lower(), name.upper())
