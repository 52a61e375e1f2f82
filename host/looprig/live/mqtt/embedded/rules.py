"""What both embedded brokers allow. protocol/MQTT.md promises it."""

HOST_USER = "looprig"
LARGEST_PACKET = 65_536
MOST_CLIENTS = 512
LINGER_S = 0.1  # after it is dismissed, since the session's last messages are still on their way

# On a broker that is open to a network, clients without the password have only these.
PUBLIC_TO_READ = ("looprig/+/status", "looprig/+/state")
PUBLIC_TO_WRITE = ("looprig/+/seat/+/input",)
