"""Real user directories for a testbed: OpenLDAP with nslcd, and NIS."""

from .machine import Machine

# carol and dave are only in LDAP, where both are in the group "students".
LDAP = r"""
rm -rf /etc/ldap/slapd.d/* /var/lib/ldap/*
cat >/tmp/slapd.conf <<END
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
pidfile /run/slapd/slapd.pid
modulepath /usr/lib/ldap
moduleload back_mdb
database mdb
suffix dc=testbed
directory /var/lib/ldap
END
{
    printf '%s\n' 'dn: dc=testbed' 'objectClass: domain' 'dc: testbed' ''
    printf '%s\n' 'dn: cn=students,dc=testbed' 'objectClass: posixGroup' 'cn: students' \
        'gidNumber: 3100' 'memberUid: carol' 'memberUid: dave' ''
    for user in carol:3001 dave:3002; do
        name=${user%:*} uid=${user#*:}
        printf '%s\n' "dn: uid=$name,dc=testbed" 'objectClass: account' \
            'objectClass: posixAccount' "uid: $name" "cn: $name" "uidNumber: $uid" \
            'gidNumber: 100' "homeDirectory: /home/$name" 'loginShell: /bin/sh' ''
        install -d -o "$uid" "/home/$name"
    done
} | slapadd -f /tmp/slapd.conf
mkdir -p /run/slapd
slaptest -f /tmp/slapd.conf -F /etc/ldap/slapd.d
chown -R openldap: /etc/ldap/slapd.d /var/lib/ldap /run/slapd
printf '%s\n' 'uid nslcd' 'gid nslcd' 'uri ldap://127.0.0.1/' 'base dc=testbed' \
    'reconnect_retrytime 1' >/etc/nslcd.conf
sed -i -E 's/^(passwd|group):.*/& ldap/' /etc/nsswitch.conf
systemctl start slapd nslcd
"""

# erin is only in NIS, which a process asks over the network itself.
NIS = r"""
echo testbed >/etc/defaultdomain
domainname testbed
printf 'sunrpc 111/%s\n' tcp udp >>/etc/services
echo 'domain testbed server 127.0.0.1' >/etc/yp.conf
mkdir -p /var/yp/testbed
install -d -o 3003 /home/erin
line=erin:x:3003:100::/home/erin:/bin/sh
printf 'erin\t%s\n' $line | /usr/lib/yp/makedbm - /var/yp/testbed/passwd.byname
printf '3003\t%s\n' $line | /usr/lib/yp/makedbm - /var/yp/testbed/passwd.byuid
sed -i -E 's/^passwd:.*/& nis/' /etc/nsswitch.conf
systemctl start rpcbind ypserv
systemctl start ypbind
until getent passwd erin; do sleep 0.1; done
"""


def start_ldap(machine: Machine) -> None:
    machine.sh(LDAP)


def start_nis(machine: Machine) -> None:
    machine.sh(NIS)
