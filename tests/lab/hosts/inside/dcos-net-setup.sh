#!/bin/sh
# What dcos-net sets up and never removes. Bridges stand in for dummy links, which a kernel may lack.
set -eu
link() { [ -e "/sys/class/net/$1" ] || ip link add "$1" up type bridge; }
rule() { table=$1; shift; iptables -w -t "$table" -C "$@" 2> /dev/null || iptables -w -t "$table" -A "$@"; }

for name in spartan minuteman vtep1024 m-dcos ucr-br0; do link $name; done
for n in 1 2 3; do ip address replace 198.51.100.$n/32 dev spartan; done
ip address replace 9.0.0.1/25 dev m-dcos
ip address replace 172.31.254.1/24 dev ucr-br0
[ -n "$(ip rule show table 42)" ] || ip rule add from 9.0.0.0/8 table 42

ipset -exist create dcos-l4lb hash:ip,port
rule filter FORWARD -j ACCEPT
rule nat POSTROUTING -m set --match-set dcos-l4lb dst,dst \
    -m comment --comment Minuteman-IPVS-IPTables-masquerade-rule -j MASQUERADE
for chain in OUTPUT PREROUTING; do
    rule nat $chain -m set --match-set dcos-l4lb dst,dst -m comment --comment 'Skip DC/OS L4LB traffic' -j ACCEPT
done
iptables -w -t nat -N UCR-DEFAULT-BRIDGE 2> /dev/null || true
rule nat PREROUTING -m addrtype --dst-type LOCAL -j UCR-DEFAULT-BRIDGE
