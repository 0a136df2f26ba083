// Particles move around a ring, of which each PE has one stretch. Every step takes each to its new PE.
#include <iostream>

#include <scree/scree.hpp>

struct Particle {
  double position, speed;  // PE p has the positions from p up to p + 1.
};

int main() {
  scree::Runtime rt;
  auto now = rt.bag<Particle>(), next = rt.bag<Particle>();
  auto start = now.ref();
  rt.for_each(1'000, [=] SCREE_FN(scree::Context<>& ctx, std::size_t i) {
                ctx.push(start, ctx.pe(), Particle{ctx.pe() + 0.5, static_cast<double>(i % 8) / 16});
              });

  for (int step = 0; step < 10; ++step) {
    const Particle* particles = now.local_data();
    auto moved = next.ref();
    rt.for_each(now.local_size(), [=] SCREE_FN(scree::Context<>& ctx, std::size_t i) {
                  Particle particle = particles[i];
                  particle.position += particle.speed;
                  if (particle.position >= ctx.n_pes()) particle.position -= ctx.n_pes();
                  ctx.push(moved, static_cast<int>(particle.position), particle);
                });
    std::swap(now, next);
    next.clear();  // It keeps its memory for the next step.
  }

  const Particle* particles = now.local_data();
  const int pe = rt.pe();
  auto is_here = [=] SCREE_FN(std::size_t i) { return static_cast<int>(particles[i].position) == pe; };
  const std::size_t at_home = rt.reduce(now.local_size(), scree::Op::sum, is_here);
  if (pe == 0) std::cout << at_home << " particles are on their PEs\n";
}
