import sys

from tests.judge_server import Response, by_quality


def test_transport_in_memory_runs_a_whole_batch_with_no_ray(memory_arena, monkeypatch):
    arena, refused = memory_arena, []
    monkeypatch.setattr("pairwise.workers.workers.local_ray", None)

    def reply(seen):
        if seen.body["model"] == "writer":
            return "quality 7"
        if seen.task.startswith("real task") and not refused:
            refused.append(seen)
            return Response({"error": {"message": "Busy"}}, 503, {"retry-after": "0"})
        return by_quality(seen)

    arena.server.reply = reply
    arena.field({"good": 8, "poor": 2}, tasks=3)
    arena.settings["candidates"] += [
        {"name": "model", **arena.judge, "model": "writer"},
        {"name": "command", "command": [sys.executable, "-S", "-c", "print('quality 4')"]},
    ]
    arena.settings["verifiers"] = [{"command": ["true"]}]
    result = arena.run()
    assert result.status == "trusted"
    assert [row.candidate for row in result.ranking] == ["good", "model", "command", "poor"]
    assert (len(refused), result.pairs.judged) == (1, 18)
    assert result.spend.calls == len(arena.server.requests) - 3
