#!/bin/sh
# The guest's init. It does what systemd would, at a fraction of the cost under emulation.
export PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root
export LC_ALL=C PYTHONUTF8=1 # os-collect-config crashes under C.UTF-8
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /run
ln -s /proc/self/fd /dev/fd
modprobe -a virtio_pci virtio_blk virtio_net isofs

# One route, to Anneal, and no name server.
echo 'hosts: files' >/etc/nsswitch.conf
echo '127.0.0.1 localhost' >/etc/hosts
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15 peer 10.0.2.100 dev eth0

cloud-init init --local
cloud-init init
cloud-init modules --mode config
cloud-init modules --mode final

if grep -qs os-collect-config /var/lib/heat-cfntools/cfn-init-data; then
    (os-collect-config --config-file /etc/agent.conf; echo "The agent has ended.") &
fi

# Answer the host on the second serial port: a command and its output are each one line of base64.
exec 3<>/dev/ttyS1
stty raw -echo <&3
echo ready >&3
while read -r command <&3; do
    sh -c "$(echo "$command" | base64 -d)" 2>&1 </dev/null | base64 -w0 >&3
    echo >&3
done
