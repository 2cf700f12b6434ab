# Runs each command that arrives on the port, and answers with its exit code, a space and its output.
# A NUL ends every message. The first, which is empty, says that the node is up.
port=/dev/virtio-ports/control
until [ -e $port ]; do sleep 1; done
exec 3<>$port
printf '\0' >&3
while IFS= read -r -d '' -u 3 command; do
  output=$(bash -e -o pipefail -c "$command" 2>&1 </dev/null 3>&-)
  printf '%d %s\0' $? "$output" >&3
done
