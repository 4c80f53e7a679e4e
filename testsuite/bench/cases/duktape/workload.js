// Calls, objects, strings, regular expressions, JSON and eval.  The seed picks the data and the mix.
var state;

function random(limit) {
  state = (state * 16807) % 2147483647;
  return state % limit;
}

function word() {
  var text = '';
  for (var length = 3 + random(7); length > 0; length--)
    text += String.fromCharCode(97 + random(26));
  return text;
}

function repeat(count, make) {
  var items = [];
  for (var i = 0; i < count; i++) items.push(make(i));
  return items;
}

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function calls() {
  var step = 1 + random(9);
  var numbers = repeat(150, function () { return random(10000); });
  numbers.sort(function (a, b) { return a - b; });
  return fibonacci(13 + random(4)) + numbers
    .map(function (n) { return n * step; })
    .filter(function (n) { return n & 1; })
    .reduce(function (sum, n) { return (sum + n) | 0; }, 0);
}

function Tree(key) {
  this.key = key;
  this.left = this.right = null;
}

Tree.prototype.insert = function (key) {
  var side = key < this.key ? 'left' : 'right';
  if (this[side]) this[side].insert(key);
  else this[side] = new Tree(key);
};

Tree.prototype.height = function () {
  return 1 + Math.max(this.left ? this.left.height() : 0, this.right ? this.right.height() : 0);
};

function objects() {
  var tree = new Tree(5000), tally = {}, total = 0;
  for (var i = 0; i < 200; i++) {
    var key = random(10000), name = 'k' + key % 61;
    tree.insert(key);
    tally[name] = (tally[name] || 0) + key / 8;
  }
  for (name in tally) total += tally[name];
  return tree.height() + Math.floor(total);
}

function strings() {
  var text = repeat(80, word).join(' '), hash = 0;
  var title = text.split(' ').map(function (part) {
    return part.charAt(0).toUpperCase() + part.substring(1);
  }).sort().join('-');
  for (var i = 0; i < title.length; i++) hash = ((hash << 5) - hash + title.charCodeAt(i)) | 0;
  return hash + text.indexOf('e');
}

function expressions() {
  var log = repeat(25, function () {
    return word() + '@' + word() + '.org took ' + random(900) + 'ms';
  }).join('\n');
  var pattern = /(\w+)@([a-z]+)\.(?:org|com) took (\d+)ms/g, total = 0, match;
  while ((match = pattern.exec(log))) total += match[1].length + Number(match[3]);
  return total + log.replace(/[aeiou]+/g, '_').length;
}

function json() {
  var records = repeat(40, function (i) {
    return { id: i, name: word(), score: random(1000) / 4, tags: [word(), i % 2 === 0, null] };
  });
  var text = JSON.stringify(records);
  return text.length + JSON.parse(text)[random(40)].score;
}

function evaluation() {
  var total = 0;
  for (var i = 0; i < 12; i++) {
    var name = 'v' + word();
    total += eval('(function (n) { var ' + name + ' = ' + random(99) + ';' +
      'for (var j = 0; j < n; j++) { if (j % 3 === ' + random(3) + ') ' + name + ' += j * 2;' +
      'else try { ' + name + ' ^= [j, n].length; } catch (e) { return -1; } }' +
      'return ' + name + '; })(' + random(20) + ')');
  }
  return total;
}

function main(seed, rounds) {
  state = seed;
  var jobs = [], digest = 0;
  [calls, objects, strings, expressions, json, evaluation].forEach(function (job) {
    for (var weight = 2 + random(3); weight > 0; weight--) jobs.push(job);
  });
  for (var round = 0; round < rounds; round++)
    jobs.forEach(function (job) { digest = (digest * 31 + job()) % 1000000007; });
  return digest;
}
