"""SDMT-DQN and DOMT-DQN (Ding, Xu, Gao, Shen and Wu, IEEE Access, 2019)."""
