// A queue that allocates only while it grows, unlike a deque.
#pragma once

#include <boost/circular_buffer.hpp>
#include <utility>

namespace gpureco::detail {

template <class T>
struct Fifo : boost::circular_buffer<T> {
  void push(T item) {
    if (this->full()) this->set_capacity(2 * this->size() + 1);
    this->push_back(std::move(item));
  }
  T pop() {
    T item = std::move(this->front());
    this->pop_front();
    return item;
  }
};

}  // namespace gpureco::detail
