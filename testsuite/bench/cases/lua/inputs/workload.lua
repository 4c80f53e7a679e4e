-- workload.lua SEED ROUNDS: calls, objects, tables, strings, coroutines and the compiler.
local seed, rounds = tonumber(arg[1]), tonumber(arg[2])

local function pick(choices)
  seed = seed * 69621 % 2147483647
  return seed % choices + 1
end

local function word()
  local parts = {}
  for i = 1, pick(4) do
    local at = 2 * pick(10)
    parts[i] = ("kamiratosunelopidevu"):sub(at - 1, at)
  end
  return table.concat(parts)
end

local Tree = {}
Tree.__index = Tree

function Tree.grow(depth)
  local node = setmetatable({ weight = pick(100) }, Tree)
  if depth > 0 then
    node.left, node.right = Tree.grow(depth - 1), Tree.grow(depth - 1)
  end
  return node
end

function Tree:total()
  return self.weight + (self.left and self.left:total() + self.right:total() or 0)
end

local function text()
  local words, counts, kinds = {}, {}, {}
  for i = 1, 2500 do
    words[i] = word()
  end
  local line = table.concat(words, " "):gsub("mi", string.upper)
  for each in line:gmatch("%a+") do
    counts[each] = (counts[each] or 0) + 1
  end
  for each, count in pairs(counts) do
    kinds[#kinds + 1] = string.format("%05d %s", count, each)
  end
  table.sort(kinds, function(a, b) return a > b end)
  return #kinds + #kinds[1]
end

local function numbers()
  local size, sieve, sum = 20000 + pick(5000), {}, 0.0
  for i = 2, size do
    if not sieve[i] then
      sum = sum + math.sqrt(i) / (1 + i % 7)
      for multiple = 2 * i, size, i do
        sieve[multiple] = true
      end
    end
  end
  return math.floor(sum)
end

local function streams()
  local sum = 0
  local source = coroutine.wrap(function()
    for i = 1, 3000 do
      coroutine.yield(function(step) return i * step end)
    end
  end)
  for scale in source do
    local fine, value = pcall(scale, pick(9))
    sum = sum + (fine and value or 0)
  end
  return sum
end

local function compiled()
  local sum = 0
  for _ = 1, 150 do
    local name = "v" .. word()
    local source = ("local %s = %d for i = 1, %d do %s = %s + i end return %s"):format(
      name, pick(50), pick(40), name, name, name)
    sum = sum + load(source)()
  end
  return sum
end

local digest = 0
for _ = 1, rounds do
  for _, value in ipairs({ Tree.grow(10 + pick(2)):total(), text(), numbers(), streams(), compiled() }) do
    digest = (digest * 31 + value) % 1000000007
  end
end
print(digest)
