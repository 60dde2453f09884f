"""What the learners share: networks, replay, the DQN update, training and checkpoints."""
