<?xml version="1.0" encoding="UTF-8"?>
<node>
  <!-- On /org/corral/Node1. Both methods take the polkit action org.corral.broadcast. -->
  <interface name="org.corral.Node1.Broadcast">
    <!-- Starts a receiver as the caller, and gives the socket to write a broadcast stream to.
         Options: force (b), sync (b), job (s), folder_identity (s). -->
    <method name="Receive">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg name="destination" type="ay" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="transfer" type="o" direction="out"/>
      <arg name="stream" type="h" direction="out"/>
    </method>
    <!-- Copies a file or tree within this node, as the caller.
         Options: those of Receive, preserve (b), update (b). -->
    <method name="Copy">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg name="source" type="s" direction="in"/>
      <arg name="destination" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="transfer" type="o" direction="out"/>
    </method>
  </interface>

  <!-- On /org/corral/Node1/transfer/ID. Anyone can read the properties, so they hold no path. -->
  <interface name="org.corral.Node1.Transfer">
    <!-- Returns once the receiver has gone and cleaned up. For the owner, or with
         org.corral.manage-jobs. -->
    <method name="Cancel">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
    </method>
    <!-- Returns once the transfer has ended. For the owner, or with org.corral.read-all. -->
    <method name="Wait">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg name="state" type="s" direction="out"/>
      <arg name="reason" type="s" direction="out"/>
    </method>
    <signal name="Finished">
      <arg name="state" type="s"/>
    </signal>
    <property name="Id" type="t" access="read"/>
    <property name="Uid" type="u" access="read"/>
    <!-- Empty if the transfer belongs to no job. -->
    <property name="Job" type="s" access="read"/>
    <property name="Unit" type="s" access="read"/>
    <!-- running, completed, failed, cancelled, or lost if the receiver left no word. -->
    <property name="State" type="s" access="read"/>
    <property name="BytesDone" type="t" access="read"/>
    <property name="BytesTotal" type="t" access="read"/>
    <property name="Entries" type="t" access="read"/>
    <!-- The average since the start. -->
    <property name="BytesPerSecond" type="t" access="read"/>
  </interface>

  <!-- On each transfer, for its receiver. -->
  <interface name="org.corral.Node1.Receiver">
    <method name="Report">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg name="status" type="a{sv}" direction="in"/>
    </method>
  </interface>
</node>
