// Counts words in a map that is spread over all PEs, and that grows as it fills.
#include <iostream>
#include <sstream>

#include <scree/scree.hpp>

struct Word {
  char letters[32];  // Keys compare by their bytes, so those after the word are zeros.
};

int main() {
  scree::Runtime rt;
  std::istringstream text("a rolling stone gathers no moss and a falling stone starts a slide");
  std::vector<Word> own;  // A real program would read this PE's part of a file.
  for (std::string word; text >> word;) word.copy(own.emplace_back().letters, sizeof(Word) - 1);
  const auto on_device = rt.buffer(own);
  const Word* words = on_device.data();

  auto counts = rt.map<Word, std::uint64_t>();  // no capacity to guess
  auto m = counts.ref();
  rt.for_each(own.size(), [=] SCREE_FN(scree::Context<>& ctx, std::size_t i) { ctx.add(m, words[i], 1); });

  for (const auto& [word, count] : counts.local_to_host()) {  // this PE's words
    std::cout << std::string(word.letters) + ' ' + std::to_string(count) + '\n';
  }
}
