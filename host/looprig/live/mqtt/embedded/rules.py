"""What both embedded brokers allow. protocol/MQTT.md promises it."""

HOST_USER = "looprig"
LARGEST_PACKET = 65_536
MOST_CLIENTS = 512

# On a broker that is open to a network, clients without the password have only these.
PUBLIC_TO_READ = ("looprig/+/status", "looprig/+/state")
PUBLIC_TO_WRITE = ("looprig/+/seat/+/input",)
