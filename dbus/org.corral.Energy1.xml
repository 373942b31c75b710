<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!-- Every value is from the service's last round of readings, in whole watts and joules.
     What was not measured is NaN, or an empty string. -->
<node>
  <!-- At /org/corral/Energy1. PropertiesChanged is sent after each round. -->
  <interface name="org.corral.Energy1.Manager">
    <!-- The JSON of "corral energy": the totals, every meter, and every running job and step. -->
    <method name="Describe">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg name="json" type="s" direction="out"/>
    </method>
    <!-- Only for root. A mistake in the configuration is an error, and changes nothing. -->
    <method name="Reload"/>
    <property name="PowerWatts" type="d" access="read"/>
    <property name="EnergyJoules" type="d" access="read"/>
    <property name="JobJoules" type="d" access="read"/>
    <property name="IdleJoules" type="d" access="read"/>
    <property name="GapUSec" type="t" access="read"/>
    <property name="IntervalUSec" type="t" access="read"/>
    <property name="Source" type="s" access="read"/>
  </interface>

  <!-- At /org/corral/Energy1/meter/NAME. PropertiesChanged is sent only when its state changes. -->
  <interface name="org.corral.Energy1.Meter">
    <property name="Source" type="s" access="read"/>
    <property name="Scope" type="s" access="read"/>
    <property name="InTotal" type="b" access="read"/>
    <property name="Health" type="s" access="read"/>
    <property name="LastError" type="s" access="read"/>
    <property name="PowerWatts" type="d" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="EnergyJoules" type="d" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="GapUSec" type="t" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="Errors" type="t" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
  </interface>
</node>
