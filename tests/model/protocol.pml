/* Credits, the handler ring and termination, for two PEs with one rail each. A batch holds one message.
 *
 * A message has a number of hops left; a handler answers one that has any with up to two others. The network
 * delivers in any order. Spin looks for a state in which all is stuck, a batch without a receive buffer, and
 * an epoch that ends while a message is alive. Each WITHOUT_ macro takes one rule out.
 */
#ifndef CREDITS
#define CREDITS 1
#endif
#define HOPS 1     /* of the messages that kernels send */
#define KINDS (HOPS + 1)
#define at(pe, hops) [(pe) * KINDS + (hops)]
#define total(pile, pe) (pile at(pe, 0) + pile at(pe, 1))

chan send_ring[2] = [1] of { byte };
chan reply_ring[2] = [1] of { byte };
byte spill[2 * KINDS], in_flight[2 * KINDS], inbox[2 * KINDS];  /* by the PE that has or gets them */
byte credits[2] = CREDITS, credits_in_flight[2];
byte buffers_in_use[2];
byte done[2];        /* batches that the GPU has been through, and that the proxy has not retired */
byte to_drain[2];    /* replies that those caused, and that are still in the ring */
byte to_send[2] = 1; /* by the kernel */
byte sent[2], applied[2];
byte alive;          /* messages that are written and not applied; only the check reads it */

#ifdef WITHOUT_CREDITS
#define may_send(pe) true
#define spend(pe) skip
#else
#define may_send(pe) (credits[pe] > 0)
#define spend(pe) credits[pe]--
#endif

inline transmit(pe, hops) { spend(pe); in_flight at(1 - pe, hops)++ }

/* A thread that finds the send ring full helps; one that writes a reply only waits for the proxy. */
proctype gpu(byte pe) {
end:
  do
  :: atomic { to_send[pe] > 0 && nfull(send_ring[pe]) -> send_ring[pe] ! HOPS; alive++; to_send[pe]-- }
  :: atomic { to_send[pe] > 0 -> to_send[pe] = 0 }
  :: atomic { inbox at(pe, 0) > 0 -> inbox at(pe, 0)--; alive--; done[pe]++ }
  :: atomic { inbox at(pe, 1) > 0 -> inbox at(pe, 1)-- }
     atomic { reply_ring[pe] ! 0; alive++ }
     if
     :: atomic { reply_ring[pe] ! 0; alive++ }
     :: skip
     fi;
     atomic { alive--; done[pe]++; to_drain[pe] = len(reply_ring[pe]) }
  od
}

inline took_reply(pe) {
  sent[pe]++;
  if
  :: to_drain[pe] > 0 -> to_drain[pe]--
  :: else
  fi
}

inline arrive(pe, hops) {
  in_flight at(pe, hops)--;
  buffers_in_use[pe]++;
  assert(buffers_in_use[pe] <= CREDITS);
  inbox at(pe, hops)++
}

proctype proxy(byte pe) {
  byte hops;
end:
  do
  :: atomic { nempty(send_ring[pe]) && may_send(pe) -> send_ring[pe] ? hops; sent[pe]++; transmit(pe, hops); hops = 0 }
#ifdef WITHOUT_SPILL
  :: atomic { nempty(reply_ring[pe]) && may_send(pe) -> reply_ring[pe] ? hops; took_reply(pe); transmit(pe, hops) }
#else
  :: atomic { reply_ring[pe] ? hops -> took_reply(pe); spill at(pe, hops)++ }
  :: atomic { spill at(pe, 0) > 0 && may_send(pe) -> spill at(pe, 0)--; transmit(pe, 0) }
#endif
  :: atomic { in_flight at(pe, 0) > 0 -> arrive(pe, 0) }
  :: atomic { in_flight at(pe, 1) > 0 -> arrive(pe, 1) }
  :: atomic { credits_in_flight[pe] > 0 -> credits_in_flight[pe]--; credits[pe]++ }
#ifdef WITHOUT_REPLIES_FIRST
  :: atomic { done[pe] > 0 ->
#else
  :: atomic { done[pe] > 0 && to_drain[pe] == 0 ->
#endif
       done[pe]--; buffers_in_use[pe]--; applied[pe]++; credits_in_flight[1 - pe]++ }
  od
}

/* One process stands for the rounds of both hosts, which read their counts at different moments. */
inline count(pe) {
  to_send[pe] == 0 && empty(send_ring[pe]) && total(spill, pe) == 0 && buffers_in_use[pe] == 0;
  all_applied = all_applied + applied[pe];
  all_sent = all_sent + sent[pe]
}

init {
  byte all_sent, all_applied, last_sent = 255, last_applied;
  atomic { run gpu(0); run gpu(1); run proxy(0); run proxy(1) }
  do
  :: count(0);
     count(1);
     atomic {
       if
#ifdef WITHOUT_SECOND_ROUND
       :: all_sent == all_applied -> break
#else
       :: all_sent == all_applied && all_sent == last_sent && all_applied == last_applied -> break
#endif
       :: else -> last_sent = all_sent; last_applied = all_applied; all_sent = 0; all_applied = 0
       fi
     }
     /* Rounds that can tell nothing new are left out, so that being stuck shows as a deadlock. */
     last_sent == last_applied || sent[0] + sent[1] != last_sent || applied[0] + applied[1] != last_applied
  od;
  assert(alive == 0)
}
