#include "broadcast_service.h"

#include "corrald/transfers/transfers.h"
#include "org.corral.Node1.Broadcast.h"

#include <sys/socket.h>

namespace corral {
namespace {

using namespace broadcast;
namespace generated = org::corral::Node1;

constexpr size_t most_waiters = 64;

using TransferAdaptors =
    sdbus::AdaptorInterfaces<generated::Transfer_adaptor, generated::Receiver_adaptor>;

class TransferObject final : public TransferAdaptors {
public:
    TransferObject(bus::Service& service, bus::Gate& gate, Transfers& transfers,
                   const Transfer& transfer)
        : TransferAdaptors(service.objects(), sdbus::ObjectPath(transfer_path(transfer.id))),
          gate_(gate), transfers_(transfers), transfer_(transfer) {
        registerAdaptor();
    }
    ~TransferObject() { unregisterAdaptor(); }

    void announce(bool present) {
        if (present)
            getObject().emitInterfacesAddedSignal();
        else
            getObject().emitInterfacesRemovedSignal();
    }

    void announce_change() {
        getObject().emitPropertiesChangedSignal(Transfer_adaptor::INTERFACE_NAME);
        if (transfer_.running())
            return;
        emitFinished(State());
        answer_waiters();
    }

private:
    using Waiter = bus::Answerable<std::string, std::string>;

    /// The handler is skipped if this object has gone by the time the call is allowed.
    template <class... Results, class Handler>
    void serve(sdbus::Result<Results...>&& result, const bus::Action& for_others, Handler handler) {
        gate_.accept(std::move(result),
                     [=, owner = transfer_.owner, alive = std::weak_ptr(alive_)](const auto& call) {
                         call.require_unless_owner(owner, for_others, [=] {
                             if (alive.expired())
                                 fail(ErrorKind::NotFound, "the transfer has been forgotten");
                             handler(call);
                         });
                     });
    }

    void Cancel(sdbus::Result<>&& result) override {
        serve(std::move(result), {"org.corral.manage-jobs", "cancel another user's transfer"},
              [this](const bus::Answerable<>& call) {
                  transfers_.cancel(transfer_.id, [call](const Error* error) {
                      error ? call.fail(*error) : call.reply();
                  });
              });
    }

    void Wait(sdbus::Result<std::string, std::string>&& result) override {
        serve(std::move(result), {"org.corral.read-all", "read another user's transfer"},
              [this](const Waiter& call) {
                  if (waiters_.size() == most_waiters)
                      fail(ErrorKind::Busy, "too many are waiting (watch the Finished signal)");
                  waiters_.push_back(call);
                  if (!transfer_.running())
                      answer_waiters();
              });
    }

    void Report(sdbus::Result<>&& result, bus::Options) override {
        serve(std::move(result), {"org.corral.manage-jobs", "report on another user's transfer"},
              [this](const bus::Answerable<>& call) {
                  transfers_.report(transfer_.id, from_value<TransferStatus>(call.argument(0)));
                  call.reply();
              });
    }

    void answer_waiters() {
        for (const Waiter& waiter : std::exchange(waiters_, {}))
            waiter.reply(State(), transfer_.status.reason);
    }

    const Progress& progress() const { return transfer_.status.progress; }

    uint64_t Id() override { return static_cast<uint64_t>(transfer_.id); }
    uint32_t Uid() override { return transfer_.owner; }
    std::string Job() override { return transfer_.job; }
    std::string Unit() override { return transfer_.unit(); }
    std::string State() override { return name_of(transfer_.status.state); }
    uint64_t BytesDone() override { return static_cast<uint64_t>(progress().done.count()); }
    uint64_t BytesTotal() override { return static_cast<uint64_t>(progress().total.count()); }
    uint64_t Entries() override { return static_cast<uint64_t>(progress().entries); }
    uint64_t BytesPerSecond() override {
        const double seconds = to_seconds(std::max<Usec>(transfer_.elapsed, 1ms));
        return static_cast<uint64_t>(std::min(static_cast<double>(BytesDone()) / seconds, 1e18));
    }

    bus::Gate& gate_;
    Transfers& transfers_;
    const Transfer& transfer_;
    std::vector<Waiter> waiters_;
    std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

const bus::Action may_broadcast{"org.corral.broadcast", "broadcast files to this node"};

} // namespace

class BroadcastService::Object final
    : public sdbus::AdaptorInterfaces<generated::Broadcast_adaptor>,
      private Transfers::Observer {
public:
    Object(bus::Service& service, bus::Gate& gate, systemd::Manager& systemd, Mode mode,
           FindBroadcastJob find_job)
        : AdaptorInterfaces(service.objects(), sdbus::ObjectPath(node_path)), service_(service),
          gate_(gate), transfers_(service.calls(), systemd, mode, std::move(find_job), *this) {
        transfers_.restore();
        restored_ = true;
        registerAdaptor();
    }
    ~Object() { unregisterAdaptor(); }

private:
    void Receive(sdbus::Result<sdbus::ObjectPath, sdbus::UnixFd>&& result, std::vector<uint8_t>,
                 bus::Options) override {
        gate_.accept(std::move(result), [this](const auto& call) {
            Assignment assignment;
            assignment.placement = {call.argument(0).string(),
                                    from_options<PlacementOptions>(call.argument(1))};
            call.require(may_broadcast, [=, this] {
                // Made here, so that no descriptor of a user's choosing reaches PID 1.
                int ends[2];
                check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends),
                      "cannot make a socket pair");
                const auto callers = std::make_shared<Fd>(ends[0]);
                start(call, assignment, Fd(ends[1]), [call, callers](const auto& path) {
                    call.reply(path, sdbus::UnixFd(callers->get()));
                });
            });
        });
    }

    void Copy(sdbus::Result<sdbus::ObjectPath>&& result, std::string, std::string,
              bus::Options) override {
        gate_.accept(std::move(result), [this](const auto& call) {
            const auto options = from_options<CopyOptions>(call.argument(2));
            const Assignment assignment{.placement = {call.argument(1).string(), options},
                                        .source = call.argument(0).string(),
                                        .preserve = options.preserve,
                                        .update = options.update};
            call.require(may_broadcast, [=, this] {
                start(call, assignment, {}, [call](const auto& path) { call.reply(path); });
            });
        });
    }

    void start(const bus::Call& call, const Assignment& assignment, Fd stream,
               const std::function<void(const sdbus::ObjectPath&)>& reply) {
        const auto id = std::make_shared<int64_t>();
        *id = transfers_.start(call.uid(), assignment, std::move(stream), [=](const Error* error) {
            if (error)
                call.fail(*error);
            else
                call.attempt([&] { reply(sdbus::ObjectPath(transfer_path(*id))); });
        });
    }

    void added(const Transfer& transfer) override {
        auto& object = objects_[transfer.id];
        object = std::make_unique<TransferObject>(service_, gate_, transfers_, transfer);
        if (restored_)
            object->announce(true);
    }

    void changed(const Transfer& transfer) override { objects_.at(transfer.id)->announce_change(); }
    void removed(int64_t id) override { objects_.extract(id).mapped()->announce(false); }

    bus::Service& service_;
    bus::Gate& gate_;
    Transfers transfers_;
    std::map<int64_t, std::unique_ptr<TransferObject>> objects_;
    bool restored_ = false;
};

BroadcastService::BroadcastService(bus::Service& service, bus::Gate& gate,
                                   systemd::Manager& systemd, Mode mode, FindBroadcastJob find_job)
    : object_(std::make_unique<Object>(service, gate, systemd, mode, std::move(find_job))) {}

BroadcastService::~BroadcastService() = default;

} // namespace corral
