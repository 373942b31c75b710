<?xml version="1.0" encoding="UTF-8"?>
<!-- org.corral.Node1(5) has the options, the errors and who may call what. -->
<node>
  <interface name="org.corral.Node1.Manager">
    <!-- Starts a detached step. -->
    <method name="Run">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="as" name="command" direction="in"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="id" direction="out"/>
      <arg type="o" name="path" direction="out"/>
    </method>
    <!-- Makes a step that starts when its client says so on the socket. -->
    <method name="Launch">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="aay" name="command" direction="in"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="id" direction="out"/>
      <arg type="h" name="socket" direction="out"/>
    </method>
    <!-- Queues a batch script, and answers once it is on the disk. -->
    <method name="Submit">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="id" direction="out"/>
    </method>
    <!-- Submits an ended batch job of the caller's again. -->
    <method name="Rerun">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="new_id" direction="out"/>
    </method>
    <!-- The options that Rerun would give to Submit. -->
    <method name="GetSubmission">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="a{sv}" name="submission" direction="out"/>
    </method>
    <!-- Checks a job and says when it would start, without making it. -->
    <method name="Forecast">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="id" direction="out"/>
      <arg type="t" name="start_usec" direction="out"/>
    </method>
    <!-- A new socket for a waiting job's client, after the daemon's restart. -->
    <method name="Rejoin">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="h" name="socket" direction="out"/>
    </method>
    <!-- For the Slurm plugin, and only for root: makes a job that keeps one of Slurm's steps. -->
    <method name="RegisterSlurmStep">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="aay" name="command" direction="in"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="id" direction="out"/>
      <arg type="h" name="socket" direction="out"/>
    </method>
    <!-- As JSON: what runs or waits, each job followed by its steps. -->
    <method name="List">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="statuses" direction="out"/>
    </method>
    <!-- The same, typed. -->
    <method name="ListJobs">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="aa{sv}" name="statuses" direction="out"/>
    </method>
    <!-- As JSON: its record, or while it runs, its record so far. -->
    <method name="GetStatus">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="s" name="status" direction="out"/>
    </method>
    <!-- Of a batch job that runs or waits. -->
    <method name="GetScript">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="ay" name="script" direction="out"/>
    </method>
    <!-- Answers with its record, as JSON, once it has ended. -->
    <method name="Wait">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="s" name="record" direction="out"/>
    </method>
    <!-- A socket that gets a packet at the "end" of the id, at its next "change", or once the node
         is "idle". If it closes without one, the daemon has gone: ask again. -->
    <method name="Watch">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="occasion" direction="in"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="h" name="socket" direction="out"/>
    </method>
    <!-- SIGTERM, and SIGKILL after the kill grace. -->
    <method name="Cancel">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
    </method>
    <!-- Cancels those of the jobs that have not ended, all at once. -->
    <method name="CancelMany">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="as" name="ids" direction="in"/>
    </method>
    <!-- One command for many jobs, steps and elements of arrays. Gives JSON of what was refused. -->
    <method name="Control">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="verb" direction="in"/>
      <arg type="as" name="targets" direction="in"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="refused" direction="out"/>
    </method>
    <!-- Keeps a waiting job from starting. -->
    <method name="Hold">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
    </method>
    <!-- Undoes Hold. -->
    <method name="Release">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
    </method>
    <!-- Ends the run of a batch job, which then waits again. -->
    <method name="Requeue">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
    </method>
    <!-- The same, and it waits for Release. -->
    <method name="RequeueHeld">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
    </method>
    <!-- To each task's process group. -->
    <method name="Signal">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="i" name="number" direction="in"/>
    </method>
    <!-- To each task's own process alone. -->
    <method name="SignalProcess">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="i" name="number" direction="in"/>
    </method>
    <!-- Freezes the tasks and stops the clock. -->
    <method name="Suspend">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
    </method>
    <!-- Undoes Suspend. -->
    <method name="Resume">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
    </method>
    <!-- Options: name, time_limit_usec; for a waiting job, also its request and its order. -->
    <method name="Update">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="a{sv}" name="options" direction="in"/>
    </method>
    <!-- A socket to the step's terminal. -->
    <method name="Attach">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="h" name="terminal" direction="out"/>
    </method>
    <!-- A socket that gets a copy of the output of one of srun's steps. -->
    <method name="Follow">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="h" name="output" direction="out"/>
    </method>
    <!-- One page of records, as JSON. While there is more, ask again with the cursor. -->
    <method name="QueryHistory">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="records" direction="out"/>
      <arg type="s" name="cursor" direction="out"/>
      <arg type="b" name="more" direction="out"/>
    </method>
    <!-- The same, typed. -->
    <method name="ListRecords">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="aa{sv}" name="records" direction="out"/>
      <arg type="s" name="cursor" direction="out"/>
      <arg type="b" name="more" direction="out"/>
    </method>
    <!-- As JSON: what corral has logged about a job. -->
    <method name="GetStory">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="s" name="entries" direction="out"/>
    </method>
    <!-- The next part of what the caller's own step has written to the journal. -->
    <method name="ReadOutput">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="id" direction="in"/>
      <arg type="s" name="after" direction="in"/>
      <arg type="s" name="text" direction="out"/>
      <arg type="s" name="cursor" direction="out"/>
    </method>
    <!-- As JSON: state, topology, and who holds what. -->
    <method name="GetNode">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="node" direction="out"/>
    </method>
    <!-- New jobs wait until Undrain; running ones go on. -->
    <method name="Drain">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="reason" direction="in"/>
    </method>
    <!-- Drains at that time. Until then, only jobs that end before it start. -->
    <method name="PlanDrain">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="t" name="time_usec" direction="in"/>
      <arg type="s" name="reason" direction="in"/>
    </method>
    <!-- Books resources for some users, or changes a booking, and gives it as JSON. -->
    <method name="Reserve">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="a{sv}" name="options" direction="in"/>
      <arg type="s" name="reservation" direction="out"/>
    </method>
    <!-- Deletes a reservation. Its jobs go on as ordinary ones. -->
    <method name="Unreserve">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
      <arg type="s" name="name" direction="in"/>
    </method>
    <!-- Takes jobs again. -->
    <method name="Undrain">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
    </method>
    <!-- Answers once no job is running. -->
    <method name="WaitIdle">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
    </method>
    <!-- Reads the configuration again; on an error, keeps the old one. -->
    <method name="Reload">
      <annotation name="org.freedesktop.DBus.Method.Async" value="server"/>
    </method>
    <!-- A job or step has a new state; the last is that of its record. -->
    <signal name="StateChanged">
      <arg type="s" name="id"/>
      <arg type="s" name="state"/>
    </signal>
    <property name="Version" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="Drained" type="b" access="read"/>
    <property name="DrainReason" type="s" access="read"/>
  </interface>
</node>
