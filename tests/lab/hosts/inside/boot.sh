#!/bin/sh
# PID 1 of a host's new namespaces: builds its world, has the isolation checked, then becomes systemd.
# Arguments: name, Debian tree, the host's folder, capabilities to drop, cgroup hierarchies.
set -eu
name=$1 tree=$2 folder=$3 dropped=$4 hierarchies=$5
root=$folder/root

refuse() { echo "isolation: $1" >&2; exit 1; }
read_only() { mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; }
in_memory() { mkdir -p "$root$1"; mount -t tmpfs -o "mode=$2,size=$3" tmpfs "$root$1"; }

[ $$ = 1 ] || refuse "the host is not in a PID namespace of its own"
! grep -qE ' (shared|master):' /proc/self/mountinfo || refuse "mounts would spread to the machine"
read -r expected  # arrives once the host is plugged in

mount -t overlay -o "lowerdir=$tree,upperdir=$folder/disk,workdir=$folder/work" overlay "$root"
in_memory /run 755 256m
in_memory /tmp 1777 1g
in_memory /var/lib/containerd 711 16g  # containerd's overlays cannot lie on an overlay

in_memory /dev 755 16m
for device in "null 1 3" "zero 1 5" "full 1 7" "random 1 8" "urandom 1 9" "tty 5 0"; do
    mknod -m 666 "$root/dev/${device%% *}" c ${device#* }
done
in_memory /dev/shm 1777 64m
mkdir "$root/dev/pts"
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts "$root/dev/pts"
ln -s pts/ptmx "$root/dev/ptmx"
ln -s null "$root/dev/kmsg"
: > "$root/dev/console"

mount -t proc proc "$root/proc"
mount --bind "$root/proc/sys" "$root/proc/sys"
mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
mount -o remount,bind,ro "$root/proc/sys"
for part in irq bus fs acpi scsi driver; do
    [ ! -e "$root/proc/$part" ] || read_only "$root/proc/$part"
done
for part in sysrq-trigger kmsg kcore; do
    [ ! -e "$root/proc/$part" ] || mount --bind "$root/dev/null" "$root/proc/$part"
done
# The kubelet insists on writing six keys that belong to the whole machine, so it gets plain files.
mkdir "$root/run/lab"
for key in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys \
    kernel/keys/root_maxbytes kernel/random/boot_id; do
    cat "/proc/sys/$key" > "$root/run/lab/${key##*/}"
    mount --bind "$root/run/lab/${key##*/}" "$root/proc/sys/$key"
done
cat /proc/sys/kernel/random/uuid > "$root/run/lab/boot_id"

head -n 1 /proc/swaps > "$root/run/lab/swaps"  # the machine's swap is not the host's
mount --bind "$root/run/lab/swaps" "$root/proc/swaps"

mount -t sysfs -o ro,nosuid,nodev,noexec sysfs "$root/sys"
mount -t tmpfs -o mode=755 tmpfs "$root/sys/fs/cgroup"
for controllers in $hierarchies; do
    point=$root/sys/fs/cgroup/${controllers#name=}
    mkdir "$point"
    case $controllers in
        unified) mount -t cgroup2 cgroup2 "$point" ;;
        name=*) mount -t cgroup -o "none,$controllers" cgroup "$point" ;;
        *) mount -t cgroup -o "$controllers" cgroup "$point" ;;
    esac
done

cd "$root"
pivot_root . mnt
cd /
hash -r
umount --lazy /mnt

echo "$expected" | setpriv --bounding-set "$dropped" python3 -I /usr/local/lib/lab/check_isolation.py
hostname "$name"
echo isolated
exec setpriv --bounding-set "$dropped" env container=lab /lib/systemd/systemd < /dev/null > /dev/console 2>&1
