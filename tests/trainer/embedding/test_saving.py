from types import SimpleNamespace

from trainer.embedding import state
from trainer.embedding.callbacks import saving


def test_a_large_model_is_saved_first_last_and_when_enough_work_is_at_risk(monkeypatch):
    clock, saved = SimpleNamespace(now=0), []

    def save(store, model, vocabulary, epochs, loss):
        saved.append(epochs.done)
        clock.now += 0.125 if epochs.done < 8 else 10

    monkeypatch.setattr(saving, "perf_counter", lambda: clock.now)
    monkeypatch.setattr(state, "save", save)
    monkeypatch.setattr(state, "vocabulary_bytes", lambda _: b"")
    callback = saving.SaveState(None, state.EpochCount(last=75))
    callback.set_model(SimpleNamespace(stop_training=False, count_params=lambda: 10**8))
    callback.on_train_begin()
    for epoch in range(75):
        clock.now += 1
        callback.on_epoch_end(epoch, {"loss": 1.0})
    assert saved == [1, 8, 68, 75]
