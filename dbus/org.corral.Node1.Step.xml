<?xml version="1.0" encoding="UTF-8"?>
<!-- org.corral.Node1(5) has the options, the errors and who may call what. -->
<node>
  <interface name="org.corral.Node1.Step">
    <!-- As JSON: its record, or while it runs, its record so far. -->
    <method name="GetStatus">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="status" direction="out"/>
    </method>
    <!-- Answers with its record, as JSON, once it has ended. -->
    <method name="Wait">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="record" direction="out"/>
    </method>
    <!-- SIGTERM, and SIGKILL after the kill grace. -->
    <method name="Cancel">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
    </method>
    <!-- To each task's process group. -->
    <method name="Signal">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="i" name="number" direction="in"/>
    </method>
    <!-- Freezes the tasks and stops the clock. -->
    <method name="Suspend">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
    </method>
    <!-- Undoes Suspend. -->
    <method name="Resume">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
    </method>
    <!-- Options: name, time_limit_usec. -->
    <method name="Update">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="a{sv}" name="options" direction="in"/>
    </method>
    <!-- A socket to its terminal. -->
    <method name="Attach">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="h" name="terminal" direction="out"/>
    </method>
    <property name="Id" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="Uid" type="u" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="Unit" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="State" type="s" access="read"/>
    <property name="CPUs" type="s" access="read"/>
    <property name="Name" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="User" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="Reason" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="CPUUsageUSec" type="t" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="ElapsedUSec" type="t" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="TimeLimitUSec" type="t" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="MemoryCurrent" type="t" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="MemoryPeak" type="t" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="GPUPercent" type="d" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="GPUMemoryCurrent" type="t" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="EnergyJoules" type="d" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
  </interface>
</node>
