"""Kwon, Ryu and Joung's schedulers (J-KICS, 2022): Double DQN with prioritised replay."""
