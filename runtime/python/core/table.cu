// A table is an Array whose pages hold whole rows.
#include "runtime/python/core/containers.hpp"

namespace scree::python {
namespace {

template <class T>
struct UpdateRows {
  ArrayRef<T> table;
  Integers indices;
  Rows<T> values;
  size_t width;
  bool adds;

  SCREE_FN void operator()(Context<>& ctx, size_t k) const {
    adds ? ctx.add_n(table, indices[k] * width, values[k], width)
         : ctx.put_n(table, indices[k] * width, values[k], width);
  }
};

/// This is for rows of one element, and for min and max, which have no form for rows.
template <class T>
struct UpdateElements {
  ArrayRef<T> table;
  Integers indices;
  Rows<T> values;
  size_t width;
  Update how;

  SCREE_FN void operator()(Context<>& ctx, size_t j) const {
    const size_t k = width == 1 ? j : j / width, column = j - k * width;
    send_update(ctx, how, table, indices[k] * width + column, values[k][column]);
  }
};

template <class T>
struct GetRows {
  ArrayRef<T> table;
  Integers indices;
  T* out;
  size_t width;

  SCREE_FN void operator()(Context<>& ctx, size_t k) const {
    width == 1 ? ctx.get_into(out + k, table, indices[k])
               : ctx.get_n(out + k * width, table, indices[k] * width, width);
  }
};

template <class T>
class Table final : public AnyTable {
 public:
  Table(Runtime& rt, const Shape& shape, size_t page)
      : rows_(shape[0]),
        row_(shape.begin() + 1, shape.end()),
        local_(nullptr, DType::of<T>(), rt.backend() == Backend::cuda, row_),
        width_(local_.size()),
        array_(rt.array<T>(rows_ * width_, layout_for(rt, page))) {
    Shape own = shape;
    own[0] = array_.local_size() / width_;
    local_ = View(array_.local_data(), local_.dtype, local_.on_gpu, own);
  }

  Plan update(Operands& operands, Update how, const View& indices, const View& values) override {
    const Integers rows = operands.indices(indices, rows_, local_);
    const Rows<T> from = operands.values<T>(values, indices, row_, local_);
    const size_t count = indices.size();
    if (width_ == 1 || how == Update::min || how == Update::max) {
      return [n = count * width_, body = UpdateElements<T>{array_.ref(), rows, from, width_, how}](
                 Runtime& rt) { rt.for_each(n, body); };
    }
    return [count, body = UpdateRows<T>{array_.ref(), rows, from, width_, how == Update::add}](Runtime& rt) {
      rt.for_each(count, body);
    };
  }

  Plan get(Operands& operands, const View& indices, const View& out) override {
    const Integers rows = operands.indices(indices, rows_, out);
    const Result<T> result = operands.result<T>(out, indices, row_);
    if (out.overlaps(local_)) throw std::invalid_argument("out is part of the table that is being read");
    return [count = indices.size(), result,
            body = GetRows<T>{array_.ref(), rows, result.data, width_}](Runtime& rt) {
      rt.for_each(count, body);
      result.deliver();
    };
  }

  View local() const override { return local_; }

 private:
  /// The block layout finds an element's PE fastest, and serves where it cuts the table in the same places.
  Layout layout_for(const Runtime& rt, size_t page) const {
    const size_t n_pes = rt.n_pes(), block = (rows_ * width_ + n_pes - 1) / n_pes;
    return page * width_ == block ? Layout::block() : Layout::interleaved(page * width_);
  }

  size_t rows_;
  Shape row_;
  View local_;
  size_t width_;
  Array<T> array_;
};

}  // namespace

std::unique_ptr<AnyTable> make_table(Runtime& rt, const std::string& dtype, const Shape& shape, size_t page) {
  std::unique_ptr<AnyTable> table;
  with_element_type(dtype,
                    [&](auto zero) { table = std::make_unique<Table<decltype(zero)>>(rt, shape, page); });
  return table;
}

}  // namespace scree::python
