// The two containers. Assigning one to the other copies between host and device.
#pragma once

namespace thrust {

template <class T>
class device_vector {
  template <class It>
  using IfIterator = std::enable_if_t<detail::kIsIterator<It>>;

 public:
  using value_type = T;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using pointer = device_ptr<T>;
  using const_pointer = device_ptr<const T>;
  using iterator = pointer;
  using const_iterator = const_pointer;
  using reverse_iterator = thrust::reverse_iterator<iterator>;
  using reference = device_reference<T>;
  using const_reference = device_reference<const T>;

  device_vector() = default;
  explicit device_vector(size_t n, const T& value = T()) : device_vector() { resize(n, value); }
  template <class It, class = IfIterator<It>>
  device_vector(It first, It last) : device_vector() {
    insert(end(), first, last);
  }
  device_vector(std::initializer_list<T> values) : device_vector(values.begin(), values.end()) {}
  device_vector(const device_vector& other) : device_vector(other.begin(), other.end()) {}
  device_vector(device_vector&& other) noexcept { swap(other); }
  template <class U>
  device_vector(const device_vector<U>& other) : device_vector(other.begin(), other.end()) {}
  template <class U, class Allocator>
  device_vector(const std::vector<U, Allocator>& other) : device_vector(other.begin(), other.end()) {}
  ~device_vector() {
    if (data_) cudaFree(data_.get());
  }

  // Assignment keeps the memory if it is large enough: programs hold raw pointers to it.
  device_vector& operator=(const device_vector& other) { return this == &other ? *this : take(other); }
  device_vector& operator=(std::initializer_list<T> values) { return take(values); }
  template <class U>
  device_vector& operator=(const device_vector<U>& other) {
    return take(other);
  }
  template <class U, class Allocator>
  device_vector& operator=(const std::vector<U, Allocator>& other) {
    return take(other);
  }
  device_vector& operator=(device_vector&& other) noexcept {
    device_vector(std::move(other)).swap(*this);
    return *this;
  }

  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  pointer data() { return data_; }
  const_pointer data() const { return data_; }
  iterator begin() { return data_; }
  iterator end() { return data_ + size_; }
  const_iterator begin() const { return data_; }
  const_iterator end() const { return data_ + size_; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  auto rbegin() { return thrust::make_reverse_iterator(end()); }
  auto rend() { return thrust::make_reverse_iterator(begin()); }
  auto rbegin() const { return thrust::make_reverse_iterator(end()); }
  auto rend() const { return thrust::make_reverse_iterator(begin()); }
  reference operator[](size_t i) { return begin()[i]; }
  const_reference operator[](size_t i) const { return begin()[i]; }
  reference front() { return *begin(); }
  reference back() { return end()[-1]; }
  const_reference front() const { return *begin(); }
  const_reference back() const { return end()[-1]; }

  void reserve(size_t n) {
    if (n > capacity_) move_to_room_for(n);
  }
  void shrink_to_fit() { move_to_room_for(size_); }
  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(const T& value) { *open_gap(end(), 1) = value; }
  void resize(size_t n, const T& value = T()) {
    if (n > size_) insert(end(), n - size_, value);
    size_ = n;
  }

  void assign(size_t n, const T& value) {
    clear();
    resize(n, value);
  }
  template <class It, class = IfIterator<It>>
  void assign(It first, It last) {
    clear();
    insert(end(), first, last);
  }

  iterator insert(const_iterator at, const T& value) { return insert(at, 1, value); }
  iterator insert(const_iterator at, size_t n, const T& value) { return thrust::fill_n(open_gap(at, n), n, value) - n; }
  template <class It, class = IfIterator<It>>
  iterator insert(const_iterator at, It first, It last) {
    const ptrdiff_t n = std::distance(first, last);
    return thrust::copy_n(first, n, open_gap(at, n)) - n;
  }

  iterator erase(const_iterator at) { return erase(at, at + 1); }
  iterator erase(const_iterator first, const_iterator last) {
    move_tail(last - cbegin(), first - cbegin());
    return begin() + (first - cbegin());
  }

  void swap(device_vector& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  friend bool operator==(const device_vector& a, const device_vector& b) {
    return a.size() == b.size() && thrust::equal(a.begin(), a.end(), b.begin());
  }
  friend bool operator!=(const device_vector& a, const device_vector& b) { return !(a == b); }

 private:
  template <class Container>
  device_vector& take(const Container& other) {
    assign(other.begin(), other.end());
    return *this;
  }

  void move_to_room_for(size_t capacity) {
    device_vector larger;
    larger.data_ = device_malloc<T>(capacity);
    larger.capacity_ = capacity;
    larger.size_ = thrust::copy(begin(), end(), larger.begin()) - larger.begin();
    swap(larger);
  }

  /// Moves the elements from `from` on so that they begin at `to`.
  void move_tail(size_t from, size_t to) {
    const size_t count = size_ - from;
    if (count > 0) {
      const detail::Buffer<T, true> tail(device, count);
      thrust::copy_n(device, begin() + from, count, tail.get());
      thrust::copy_n(device, tail.get(), count, begin() + to);
    }
    size_ = to + count;
  }

  iterator open_gap(const_iterator at, size_t n) {
    const size_t index = at - cbegin();
    if (size_ + n > capacity_) reserve((thrust::max)(size_ + n, 2 * capacity_));
    move_tail(index, index + n);
    return begin() + index;
  }

  pointer data_;
  size_t size_ = 0, capacity_ = 0;
};

/// A std::vector that can also be filled from the device.
template <class T, class Allocator = std::allocator<T>>
class host_vector : public std::vector<T, Allocator> {
  using Base = std::vector<T, Allocator>;

 public:
  host_vector() = default;
  explicit host_vector(size_t n) : Base(n) {}
  host_vector(size_t n, const T& value) : Base(n, value) {}
  host_vector(std::initializer_list<T> values) : Base(values) {}
  template <class It, class = std::enable_if_t<detail::kIsIterator<It>>>
  host_vector(It first, It last) {
    assign(first, last);
  }
  template <class U, class Other>
  host_vector(const std::vector<U, Other>& other) : Base(other.begin(), other.end()) {}
  template <class U>
  host_vector(const device_vector<U>& other) : host_vector(other.begin(), other.end()) {}

  template <class U>
  host_vector& operator=(const device_vector<U>& other) {
    assign(other.begin(), other.end());
    return *this;
  }

  void assign(size_t n, const T& value) { Base::assign(n, value); }
  template <class It, class = std::enable_if_t<detail::kIsIterator<It>>>
  void assign(It first, It last) {
    if constexpr (detail::kSpaceOf<It> == detail::Space::Device) {
      this->resize(last - first);
      thrust::copy(first, last, this->begin());
    } else {
      Base::assign(first, last);
    }
  }
};

template <class T, class Allocator>
bool operator==(const device_vector<T>& a, const std::vector<T, Allocator>& b) {
  return a.size() == b.size() && std::equal(b.begin(), b.end(), host_vector<T>(a).begin());
}

template <class T, class Allocator>
bool operator==(const std::vector<T, Allocator>& a, const device_vector<T>& b) {
  return b == a;
}

}  // namespace thrust
